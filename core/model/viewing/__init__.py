"""What each operation makes of a design. `storage/views` does the same to the values."""
