"""The functions and classes that `import kbr` offers."""
