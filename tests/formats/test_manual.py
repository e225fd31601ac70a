from tests.formats import keeps


def test_the_table_of_what_each_format_keeps_is_current():
    page = keeps.PAGE.read_text("utf-8")
    assert "| `not_null` |" in page and "| lost |" not in page
    assert page == keeps.current_page(), "run: python -m tests.formats.keeps"
