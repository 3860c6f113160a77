"""`python -m wikiedits_assets.cli`, as `up` starts the web server."""

from wikiedits_assets.cli.app import main

main()
