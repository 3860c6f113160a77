"""The reader of wikitext: a page's links, plain text and templates. Templates are not expanded.

`markup` takes the syntax apart in MediaWiki's own order, and the others say what the parts mean.
"""
