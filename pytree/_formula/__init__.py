"""R's formula language: its parser, its term algebra and its interpreter."""
