beside_the_file: true
