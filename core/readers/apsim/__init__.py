"""The files of APSIM 7 and of APSIM Next Generation."""
