"""From bytes to typed columns, and back: text, workbooks, Parquet and data frames."""
