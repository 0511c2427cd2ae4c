"""The keys under which a text is indexed and looked up."""
