import pytest

from resources.errors import UserError
from resources.settings import load_settings
from tests.support.dumps import write


def test_variables_override_the_file(tmp_path, monkeypatch):
    write(tmp_path / "wikiedits.toml", '\ufeffcontact = "a@example.org"\r\nMEMORY_LIMIT = "2GiB"')
    monkeypatch.setenv("WIKIEDITS_CONTACT", "b@example.org")
    settings = load_settings(tmp_path)
    assert (settings.contact, settings.memory_limit) == ("b@example.org", 2**31)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('memory_limt = "2GB"', "no setting is called memory_limt"),
        ('memory_limit = "plenty"', "The setting memory_limit"),
        ('contact = "a\\r\\nX-Header: b"', "The setting contact"),
        ("contact = ", "is not TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    write(tmp_path / "wikiedits.toml", text)
    with pytest.raises(UserError, match=message):
        load_settings(tmp_path)


def test_a_misspelt_variable_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIEDITS_DUMP_URL", "http://127.0.0.1:9")
    with pytest.raises(
        UserError, match=r"WIKIEDITS_DUMP_URL is no setting. The nearest is dumps_url"
    ):
        load_settings(tmp_path)
