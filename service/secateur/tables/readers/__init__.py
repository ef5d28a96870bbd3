"""One reader a format. Each gives cells or typed columns, and none decides a column's type."""
