"""What pages are built from: the view, its controls, cards and the menu."""
