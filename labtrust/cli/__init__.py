"""The `labtrust` command."""
