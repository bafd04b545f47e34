"""What a skill is: parsing, discovery, provenance and the catalog."""
