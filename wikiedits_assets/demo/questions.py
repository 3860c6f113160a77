"""What the demo shows once its tables are built."""

QUESTIONS = {
    "Who edits, and from where?": """
SELECT left(ts, 4) AS year, sum(edit_count) AS edits,
    round(100 * sum(edit_count) FILTER (user_is_bot) / edits) AS bot_percent,
    round(100 * sum(edit_count) FILTER (platform != 'Other') / edits) AS mobile_percent
FROM wmf.edit_hourly_latest GROUP BY year ORDER BY year""",
    "Whose edits are reverted?": """
SELECT user_edit_count_bucket, sum(edit_count) AS edits,
    round(100 * sum(edit_count * is_reverted::INT) / edits, 1) AS reverted_percent
FROM wmf.edit_hourly_latest GROUP BY 1 ORDER BY reverted_percent DESC""",
    "Which articles are longest now?": """
SELECT page_title, revision_size, left(text, 40) AS text_starts
FROM wmf_content.pages WHERE page_namespace_id = 0 ORDER BY revision_size DESC LIMIT 3""",
    "What is trending, on a day with news, an edit war and a bot run?": """
SELECT rank, title, score, edits, reverts, editors
FROM wmf.trending_snapshot WHERE period_hours = 1 ORDER BY rank""",
}
