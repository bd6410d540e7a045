"""R's tree package."""
