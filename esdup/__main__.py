from esdup.cli import main

main()
