"""What a reviewer is shown, and the templates of our own words."""
