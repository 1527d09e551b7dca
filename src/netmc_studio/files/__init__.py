"""Files in and out: the run file, exports, and FBM command files."""
