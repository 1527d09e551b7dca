"""The app. Views show a workspace and send it commands."""
