"""Makes a document of pages: finds what continues, and gives headings consistent levels."""
