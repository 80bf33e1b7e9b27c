"""Running uv, and understanding its answers."""
