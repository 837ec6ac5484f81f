"""The XEy graph transformer and its inputs."""
