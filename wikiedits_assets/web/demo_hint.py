"""The demo has a lake of its own, which someone who has just built it expects to see."""

import shlex

from resources.settings import Settings, demo_home


def demo_command(settings: Settings) -> str | None:
    """What serves the demo's lake, if there is one beside this lake."""
    if not (home := demo_home(settings.home)).is_dir():
        return None
    return f"WIKIEDITS_HOME={shlex.quote(str(home))} wikiedits serve"
