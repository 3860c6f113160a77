import pytest

from tests.content.test_export import edit, emptied, nnwiki, problem, texts, whole
from tests.support.dumps import page, tsv, write


@pytest.mark.deployment
def test_spark_fills_and_keeps_what_an_export_lacks(on_spark, tmp_path):
    def module(prefix, *revisions):
        return page(1, *revisions, title=f"{prefix}:A", namespace=828)

    legacy = module("Modul", whole(1, "one")), page(2, whole(2, "two")), page(3, whole(3, "gone"))
    export = module("Module", emptied(1), emptied(4, parent=1), emptied(5), emptied(6))
    history = edit(2, 2), edit(4, 1, "one"), edit(5, 1, revision_text_bytes=0), edit(7, 7)
    with on_spark(tmp_path / "lake") as lake:
        lake.merge_history_only(write(tmp_path / "nnwiki-20260601.xml", nnwiki(*legacy)))
        lake.merge_history_only(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(*history)))
        lake.load(write(tmp_path / "nnwiki-2026-08-01-p1p9.xml", nnwiki(export)), scope="complete")
        assert texts(lake) == {1: "one", 2: "two", 4: "one", 5: "", 6: None}
        assert lake.column("SELECT page_title FROM pages ORDER BY page_id") == ["Modul:A", "Page_2"]
        assert problem(lake).endswith(
            "1 live page absent, 1 revision absent, 1 revision with no text"
        )
