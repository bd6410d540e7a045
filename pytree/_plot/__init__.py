"""The drawing layer that all learners share. Importing any module in it imports matplotlib."""
