"""A wiki's month at a glance, made from the explorer's views. Its layouts are in web/overview/."""
