"""Command files of Radford Neal's FBM. They are parsed, and never executed."""
