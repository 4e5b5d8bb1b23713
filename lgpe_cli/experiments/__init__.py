"""Jobs over pairs, tables, theorem checks, searches and the report."""
