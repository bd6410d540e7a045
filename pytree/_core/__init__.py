"""The numerical core that all learners share. It knows arrays only: no pandas, no names, no text."""
