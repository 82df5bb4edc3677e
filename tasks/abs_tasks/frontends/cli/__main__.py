from abs_tasks.frontends.cli import main

main()
