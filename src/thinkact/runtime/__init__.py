"""The effect path. Whatever a strategy does to the world goes this one way:

recorded already? -> approval -> reserve budget -> record start -> do it -> record result -> publish
"""
