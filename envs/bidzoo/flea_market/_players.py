STYLES = ()
