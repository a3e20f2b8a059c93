from llview_tui.cli.main import main

main()
