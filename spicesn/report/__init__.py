"""Results for people: sentences, tables, figures and self-contained HTML pages."""
