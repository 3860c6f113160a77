"""Spark as the engine. Imported only when ENGINE is spark, as it needs the extra."""
