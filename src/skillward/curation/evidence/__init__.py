"""What happened when skills were used: which was loaded, what failed, and what worked next."""
