"""The one reader for the tables that users bring, and the one writer for tables that they open.

- `read_table.read_table` reads delimited text or a workbook, however it was saved. It uses
  `table_layout` to find the separator and the header row, and `cell_values` to read numbers with
  either decimal mark. `read_table.numeric_column` names the cell that is not a number.
- `write_table.write_csv` writes a table in which no text can act as a spreadsheet formula.
- `event_columns.find_columns` works out which column of an events table holds the onset, the
  condition and so on.
"""
