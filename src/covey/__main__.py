from covey.entry.cli import main

main()
