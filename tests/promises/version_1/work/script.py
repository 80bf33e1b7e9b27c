import widget
widget.work()
