load_from:
  - python_module:
      module_name: wikiedits_assets.definitions
      location_name: wikiedits
