"""A page's content as files: CSV, a workbook or an HTML document."""
