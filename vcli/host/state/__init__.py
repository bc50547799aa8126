"""Where saved state is kept: a file, or a prefix on S3. docs/state.md describes the format."""
