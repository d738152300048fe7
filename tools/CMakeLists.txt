# The commands.
swell_tool(swellc swell_driver)
