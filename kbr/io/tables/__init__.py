"""The formats that hold any table, be it data or results."""
