"""What each command of `netmc-studio` does. Each module has `main(options)`."""
