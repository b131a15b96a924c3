import sys

from jmlanim.cli import main

sys.exit(main())
