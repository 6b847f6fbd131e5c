"""Text files and workbooks, whose layout and column types must be worked out."""
