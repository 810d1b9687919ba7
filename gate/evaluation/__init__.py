"""`gate eval`: runs labelled rows through the pipeline, measures it, and compares candidates."""
