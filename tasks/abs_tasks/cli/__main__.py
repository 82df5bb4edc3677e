from abs_tasks.cli import main

main()
