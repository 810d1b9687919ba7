"""The pipeline and its edges. No Python module here is public: use HTTP or the CLI."""
