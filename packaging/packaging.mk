# Distribution files.
