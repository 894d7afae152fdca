"""The workbench: the report's page, live, beside the knowledge file."""
